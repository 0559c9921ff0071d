"""Sizes past which work is refused. The page of each analysis in docs/ states them."""

UNPACKED_BYTES = 2**31
VARIABLES = 100_000
TABLE_CELLS = 250_000_000  # in a spreadsheet or the like; eight bytes each
MOST_STATES_UNBINNED = 10  # a column with more distinct numbers is a measurement
STATES_PER_VARIABLE = 65_000  # codes are 16 bits wide
STATE_SPACE_DIGITS = 4_000  # Python declines to print much longer integers
DF_DIGITS = 300  # beyond this, dAIC and dBIC overflow a float
MODELS_PER_LEVEL = 2_000_000
LINKS_PER_FIT = 200_000_000  # cells times the components that each is in; four bytes each
TERMS_PER_RANK = 2_000_000  # in the vectors of a state-based model, written out
ELEMENTARY_SCREENED = 2_000_000  # components that a state-based step can add
ELEMENTARY_FITTED = 100_000  # the same in a neutral system, or where each must be fitted
ELEMENTARY_DROPPED = 500  # components in a model that a state-based search takes apart
CELLS_TO_LIST = 10_000_000  # of a neutral fit that is compared with another
PARAMETERS = 2_000  # that are solved for, to predict an unseen combination
ODDS_RATIOS = 500
ENTRIES_TO_SEPARATE = 200_000_000  # over all the problems that a fit's zeros pose for that
TABLE_ENTRIES = 10_000_000  # rows times DV states, in a conditional table
ADDED_VARIABLES = 100  # by formula, and again by prediction
CASES_TO_SPREAD = 20_000  # by Kennard and Stone's method, which compares all pairs
CASES_TO_SPLIT = 999_999_999  # NumPy draws from no larger urn
FOLDS = 1_000
PERMUTATIONS = 100_000
RISKS = 200_000  # lines, for a DV of three or more states
