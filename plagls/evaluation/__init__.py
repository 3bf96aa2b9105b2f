"""PAN's file formats and metrics, and parameter sweeps."""
