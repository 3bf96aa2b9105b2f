"""Text analysis: character folding, tokenization, segmentation, stop words and stemming."""
