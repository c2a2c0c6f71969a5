repo:
  namespace: kinfill
  api: v2.0
