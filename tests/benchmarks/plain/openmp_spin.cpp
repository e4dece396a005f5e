// libgomp's default.
