"""What the two networks take and give. Synthesis and training follow this, and so does reading."""

DIGITS = "0123456789"
FRACTIONS = "½¼¾"
MARKS = ".,-+/:"
NUMERALS = DIGITS + FRACTIONS
LETTER = "?"  # any run of letters, or a superscript
STRUCK = "#"  # something crossed out
STACKED = "="  # one number above another
SPACE = " "
ALPHABET = NUMERALS + MARKS + LETTER + STRUCK + STACKED + SPACE
CLASS_OF = {character: index for index, character in enumerate(ALPHABET, 1)}  # 0 is CTC's blank

# The recogniser takes crops [N, 4, CROP_HEIGHT, W]. Their channels:
INK, COLOUR, MASK, REFERENCE = range(4)
CROP_CHANNELS, CROP_HEIGHT, WRITING_HEIGHT = 4, 40, 26
# The mask says what to read: all that stands in a box, or the run of writing that a detector has roughly marked.
IN_BOX, IN_RUN, OFF_PAGE = 1.0, 0.5, -0.5
# For every CROP_STRIDE columns it gives FRAMES_PER_STRIDE frames, each with:
CROP_STRIDE, FRAMES_PER_STRIDE = 4, 2
LOGITS = slice(0, 1 + len(ALPHABET))
SIDES = slice(LOGITS.stop, LOGITS.stop + 4)  # of the character there, from the frame's middle, in WRITING_HEIGHTs
FRAME_VALUES = SIDES.stop
FRAME_WIDTH = CROP_STRIDE // FRAMES_PER_STRIDE

# The detector takes local contrast and colour [N, 2, H, W]. For every DETECTOR_STRIDE pixels it gives 2x2 cells.
DETECTOR_CHANNELS, DETECTOR_STRIDE = 2, 8
CELL = DETECTOR_STRIDE // 2
# Logits that the middle line of a number or of words passes through a cell, or a table's ruling.
NUMBER, WORDS, RULE_ACROSS, RULE_DOWN = range(4)
# Of that run: the log of its height over USUAL_HEIGHT; then in heights, the way to its middle line and to its ends.
LOG_HEIGHT, TO_MIDDLE, TO_START, TO_END, SLOPE = range(4, 9)
IS_LIGHT = 9  # logit that the ink is lighter than the paper
POSES = slice(10, 15)  # logits that the writing has been turned 0 to 3 quarters anticlockwise, or mirrored
CELL_VALUES = POSES.stop
MIRRORED = 4
POSE_SHARES = (0.76, 0.05, 0.09, 0.05, 0.05)  # in training

# The detector answers for writing whose height is in SURE_HEIGHTS, and may answer within POSSIBLE_HEIGHTS.
# The sure range spans more than a factor of two, so some level of an image pyramid meets every run.
USUAL_HEIGHT = 17
SURE_HEIGHTS = (11, 26)
POSSIBLE_HEIGHTS = (7, 38)
# Smaller writing, down to this height, it marks as words. That says where the next finer level is worth a search.
LEAST_HEIGHT = 4
