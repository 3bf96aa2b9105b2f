"""Resource limits for parsing one file."""

MB = 1_000_000
MAX_TEXT_BYTES = 250 * MB
MAX_MARKUP_BYTES = 50 * MB
MAX_BINARY_BYTES = 500 * MB  # most of a large PDF or deck is images, which are not decoded
MAX_UNPACKED_BYTES = 100 * MB
MAX_WORKER_MEMORY_BYTES = 3000 * MB
PARSE_TIMEOUT_SECONDS = 120
MAX_IMAGE_PIXELS = 100_000_000  # to decode; an A3 page at 600 dpi has 70 million
MAX_OCR_PIXELS = 16_000_000  # a larger image is scaled down; an A4 page at 400 dpi has 15.5 million
MAX_OCR_IMAGES = 2000  # pages and pictures in one file
OCR_TIMEOUT_SECONDS = 120  # for one run of Tesseract
