"""The page, driven as a person would. It is a package so that its tests share one browser."""
