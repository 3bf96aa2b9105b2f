"""The LTI 1.3 tool: registration, launches, the roster service and the Asset Processor."""
