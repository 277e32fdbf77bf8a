/* Of the symbols that are not hidden, those in namespace ferrule: no instances of std templates. */
{
  global:
    _ZN7ferrule*;
    _ZNK7ferrule*;
    _ZT[ISV]N7ferrule*;
  local:
    *;
};
