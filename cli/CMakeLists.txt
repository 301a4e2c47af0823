# The kernlink program.
