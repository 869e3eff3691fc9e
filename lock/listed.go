package lock

// Listed is one file in the listing of a project's folder.
type Listed struct {
	// Name is relative to the project's root.
	Name string
	// ID is git's id of the content: files with the same one have the same bytes.
	// It is "" in the work tree, and for a symlink.
	ID string
}
