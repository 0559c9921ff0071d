"""/weboccam.cgi, for the addresses and scripts that know OCCAM's own server."""
