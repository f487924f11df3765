"""Tables and arrays as people save them. What they mean is for `topology` and `stimuli`."""
