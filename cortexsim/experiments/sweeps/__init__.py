"""Many runs: any settings × seeds, on this machine or a cluster."""
