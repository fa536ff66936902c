"""Reading files into a Dataset: readers, column roles and joins."""
