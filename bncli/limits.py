"""The sizes past which input is refused."""

MAX_VARIABLES = 10_000
MAX_STATES = 10_000  # codes are 16-bit
MAX_ROWS = 50_000_000
MAX_CELLS = 100_000_000  # in all the probability tables of one network
MAX_RUNS = 100_000  # in one experiment, replicates included
MAX_RESAMPLES = 100_000
MAX_REPLICATES = 1_000
MAX_MODEL_BYTES = 500_000_000  # of a model file, once unpacked
MAX_LINE_LENGTH = 10_000_000  # characters in one line of a table
MAX_WORKBOOK_BYTES = 200_000_000  # once unpacked
MAX_WORKBOOK_CELLS = 20_000_000  # in the rectangle that a sheet spans
MAX_YAML_BYTES = 5_000_000
MAX_YAML_VALUES = 1_000_000  # once aliases are expanded
MAX_YAML_DEPTH = 40
MAX_SAMPLED_CELLS = 2_000_000_000  # rows times variables, in one sample
MAX_JOINT_STATES = 1_000_000  # in one joint posterior
MAX_DRAWN = 2_000  # boxes and lines together, in a picture that Graphviz lays out
MAX_EXPORTED = 5_000_000  # entries of the junction tree, and of the tables, in exported code
