package action

// A Hinted error carries the way forward, which is shown on a line of its own.
type Hinted struct {
	Err  error
	Hint string
}

// WithHint adds the next step to an error.
func WithHint(err error, hint string) error { return &Hinted{Err: err, Hint: hint} }

func (h *Hinted) Error() string { return h.Err.Error() }

func (h *Hinted) Unwrap() error { return h.Err }
