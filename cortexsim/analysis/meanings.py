"""What each test of order means, in words for charts and reports."""

from dataclasses import dataclass

SHUFFLED = "neurons shuffled among nodes"


@dataclass(frozen=True)
class Meaning:
    """The words for one test.

    Attributes:
        title: its name.
        quantity: what the number is, with its unit.
        sentence: what it shows.
        ordered: +1 if order raises the number, -1 if it lowers it, 0 if neither way is order.
        null: what the map is compared with.
    """

    title: str
    quantity: str
    sentence: str
    ordered: int
    null: str = SHUFFLED


MEANINGS = {
    "energy_correlation": Meaning(
        "Energy correlation",
        "correlation of squared responses",
        "Whether neighbours are strongly active at the same moments, which is the order that the "
        "learning rule itself seeks.",
        +1,
    ),
    "inhibitory_energy_correlation": Meaning(
        "Energy correlation across inhibition",
        "correlation of squared responses",
        "Whether neurons joined by a negative edge avoid being strongly active together.",
        -1,
    ),
    "basis_correlation_absolute": Meaning(
        "Basis correlation, absolute",
        "|correlation| of basis functions",
        "Whether neighbours stand for overlapping patterns, whatever their signs.",
        +1,
    ),
    "basis_correlation_signed": Meaning(
        "Basis correlation, signed",
        "correlation of basis functions",
        "The same with signs kept, which stays near zero under a rule that is blind to sign.",
        0,
        "signs flipped at random",
    ),
    "orientation": Meaning(
        "Orientation",
        "orientation difference (degrees)",
        "Whether neighbours prefer stripes at similar angles, as in the orientation columns of V1.",
        -1,
    ),
    "frequency": Meaning(
        "Spatial frequency",
        "frequency difference (octaves)",
        "Whether neighbours prefer stripes of similar width.",
        -1,
    ),
    "position": Meaning(
        "Position",
        "distance between fields (pixels)",
        "Whether neighbours look at nearby parts of the image.",
        -1,
    ),
    "phase": Meaning(
        "Phase",
        "phase difference (degrees)",
        "Whether neighbours share a preference for bars or for edges; in V1 they do not.",
        -1,
    ),
    "retinotopy": Meaning(
        "Retinotopy",
        "correlation of graph and retinal distance",
        "Whether the whole graph is a map of the image, so that neurons further apart look at "
        "places further apart.",
        +1,
    ),
    "phase_modulation": Meaning(
        "Phase invariance",
        "modulation of pooled energy (0 to 1)",
        "Whether the energy that a neuron pools from its neighbours holds steady as its best "
        "grating drifts, like a complex cell's response.",
        -1,
        "random pools of the same sizes",
    ),
    "wiring_length": Meaning(
        "Wiring length",
        "distance to the 4 closest partners (hops)",
        "How far a neuron must reach to contact the four whose energies correlate most with its "
        "own.",
        -1,
    ),
    "retinal_orientation": Meaning(
        "Orientation on the retina",
        "orientation difference (degrees)",
        "Whether fields that are next to each other in the image, rather than on the graph, prefer "
        "similar angles.",
        -1,
        "fields half-turned at random",
    ),
    "pinwheel_density": Meaning(
        "Pinwheel density",
        "pinwheels per squared column spacing",
        "How often all orientations meet at a point; animals give about π, but so does band-passed "
        "noise.",
        0,
        "band-passed noise",
    ),
    "topographic_error": Meaning(
        "Topographic error",
        "share of samples",
        "How often the two neurons nearest to a sample are not neighbours on the graph.",
        -1,
    ),
    "weight_distance": Meaning(
        "Weight distance",
        "distance between weight vectors",
        "Whether neighbours stand for similar samples.",
        -1,
    ),
    "recovered_edges": Meaning(
        "Recovered edges",
        "share of edges recovered",
        "Whether sources that were planted as neighbours were found by neighbouring neurons.",
        +1,
        "sources shuffled among neurons",
    ),
}

# The headline numbers. Each has a title, then the result that it comes from and that result's
# attribute. An attribute with a value for each neuron gives its median.
SCALARS = {
    "energy_neighbours": ("Energy correlation of neighbours", "energy_correlation", "observed"),
    "energy_others": ("Energy correlation of other pairs", "energy_correlation", "others"),
    "energy_all_pairs": ("Energy correlation of all pairs", "energy_all_pairs", ""),
    "energy_effect": ("Effect size of energy correlation (d)", "energy_correlation", "d"),
    "basis_correlation_absolute": (
        "Absolute basis correlation of neighbours", "basis_correlation_absolute", "observed",
    ),
    "basis_correlation_signed": (
        "Signed basis correlation of neighbours", "basis_correlation_signed", "observed",
    ),
    "orientation_difference": ("Neighbours' orientation difference (°)", "orientation", "observed"),
    "frequency_difference": ("Neighbours' frequency difference (octaves)", "frequency", "observed"),
    "position_distance": ("Distance between neighbours' fields (pixels)", "position", "observed"),
    "phase_difference": ("Neighbours' phase difference (°)", "phase", "observed"),
    "retinotopy": ("Retinotopy (r)", "retinotopy", "observed"),
    "phase_modulation": ("Phase modulation of pooled energy", "phase_modulation", "observed"),
    "phase_modulation_chance": ("Phase modulation of random pools", "phase_modulation", "chance"),
    "wiring_length": ("Wiring length (hops)", "wiring_length", "observed"),
    "wiring_length_chance": ("Wiring length when shuffled (hops)", "wiring_length", "chance"),
    "pinwheel_density": ("Pinwheel density", "pinwheel_density", "observed"),
    "pinwheel_density_noise": ("Pinwheel density of filtered noise", "pinwheel_density", "chance"),
    "gabor_r2": ("Median R² of Gabor fits", "gabors", "r2"),
    "gabor_good_share": ("Share of good Gabor fits", "gabor_good_share", ""),
    "circular_variance": ("Median circular variance", "tuning", "circular_variance"),
    "half_bandwidth": ("Median orientation half-bandwidth (°)", "tuning", "half_bandwidth"),
    "kurtosis": ("Median excess kurtosis", "sparseness", "kurtosis"),
    "sparseness": ("Median sparseness", "sparseness", "sparseness"),
    "largest_cosine": ("Median largest |cos| between neurons", "largest_cosines", ""),
    "quantization_error": ("Quantization error", "quantization", "error"),
    "topographic_error": ("Topographic error", "topographic_error", "observed"),
    "weight_distance_effect": ("Effect size of weight distance (d)", "weight_distance", "d"),
    "recovered_correlation": ("Median |corr| with planted sources", "recovery", "correlation"),
    "recovered_edges": ("Share of planted edges recovered", "recovered_edges", "observed"),
    "recovered_edges_chance": ("Share of planted edges by chance", "recovered_edges", "chance"),
}  # fmt: skip

SCALAR_TITLES = {name: title for name, (title, _, _) in SCALARS.items()}
