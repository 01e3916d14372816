package plan

// A Rewrite gives new contents to a file of the merged config, which keeps its place and its owner.
// It comes after the checks, which therefore see the file as the user wrote it.
type Rewrite struct {
	Path, Contents string
	// Private keeps the file from all but its owner, since it takes in what is secret.
	Private bool
	// Why is a sentence that is added to the file's explanation.
	Why string
	// Sources are the other files that the contents come from.
	Sources []string
}
