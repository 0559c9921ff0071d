"""Tables as people keep them: named columns of numbers or words, from any format."""
