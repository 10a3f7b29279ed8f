class InputError(Exception):
    """An input is missing, damaged or past a limit. The message names it."""

    __module__ = "tensorprep"


class DeviceError(RuntimeError):
    """There is no usable GPU, or it has failed."""

    __module__ = "tensorprep"


class InputWarning(UserWarning):
    """What the program prints as a warning or a hint: the result may not be the one that is wanted."""

    __module__ = "tensorprep"
