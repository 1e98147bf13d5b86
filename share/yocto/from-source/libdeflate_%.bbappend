# piggy-native links this library, which meta-oe offers only for the target.
BBCLASSEXTEND += "native"
