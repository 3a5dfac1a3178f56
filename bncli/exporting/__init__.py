"""Models as stand-alone code: C, JavaScript and a page. All three follow one `Schedule`."""
