package request

// A Planned request is one that a command line would send.
type Planned struct {
	Request
	URL string // as written; the scheme may be missing
}
