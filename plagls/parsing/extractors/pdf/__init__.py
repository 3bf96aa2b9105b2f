"""PDF text extraction: glyphs to lines, lines to page layouts, and those to paragraphs."""
