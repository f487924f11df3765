def read(path, weight=None):
    raise NotImplementedError
