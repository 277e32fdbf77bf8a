{
  global:
    ferrule_cpu_*;
  local:
    *;
};
