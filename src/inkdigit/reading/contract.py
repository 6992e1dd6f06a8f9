"""What the two networks take and give. Synthesis and training follow this, and so does reading."""

DIGITS = "0123456789"
MARKS = ".,-"
LETTER = "?"  # any letter
STRUCK = "#"  # a crossed-out digit
SIGN = "/"  # any sign that may stand beside a number: / : + % $ and brackets
SPACE = " "
ALPHABET = DIGITS + MARKS + LETTER + STRUCK + SIGN + SPACE
NOT_GLYPHS = MARKS + SPACE  # what the finder does not look for

# The recogniser takes ink [N, 1, LINE_HEIGHT, W] from 0 to 1. For every LINE_STRIDE columns it gives
# FRAMES_PER_STRIDE frames of CTC logits: the blank, then the alphabet.
LINE_HEIGHT = 32
LINE_STRIDE = 4
FRAMES_PER_STRIDE = 2
FRAME_WIDTH = LINE_STRIDE / FRAMES_PER_STRIDE
COLUMN_OF = {character: place for place, character in enumerate(ALPHABET, 1)}
LINE_OUTPUTS = FRAMES_PER_STRIDE * (1 + len(ALPHABET))

# The finder takes local contrast [N, 1, H, W]. For every FINDER_STRIDE pixels each way it gives 2x2 cells, each with:
FINDER_STRIDE = 8
CELL = FINDER_STRIDE // 2
SCORE = 0  # logit that a glyph's centre is here
OFFSET = slice(1, 3)  # from the cell's centre to the glyph's, in cells
LOG_SIZE = slice(3, 5)  # log of width and height over TYPICAL_SIZE
IS_DIGIT = 5  # logit
IS_LIGHT = 6  # logit that the ink is lighter than the paper
TURNS = slice(7, 11)  # logits of the quarter turns anticlockwise that the writing has undergone
TURN_SHARES = (0.76, 0.07, 0.1, 0.07)  # how often it met each in training
CELL_VALUES = 11
FINDER_OUTPUTS = 4 * CELL_VALUES

# The finder answers for glyphs whose longer side is in SURE_SIZES, and is silent outside POSSIBLE_SIZES.
# The sure range spans more than a factor of two, so halving a picture again and again meets every glyph.
TYPICAL_SIZE = 20
SURE_SIZES = (13, 31)
POSSIBLE_SIZES = (8, 44)
