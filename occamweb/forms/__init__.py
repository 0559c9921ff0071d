"""A form for each analysis. Labels, field names and values are those of OCCAM's forms."""
