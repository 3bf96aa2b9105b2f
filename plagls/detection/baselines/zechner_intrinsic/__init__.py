"""The intrinsic method of Zechner et al. (2009), section 4, as published."""
