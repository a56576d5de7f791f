package action

// A Result is how an action ended. The zero Result claims nothing.
type Result int

// The results.
const (
	Inconclusive Result = iota // decided, but the outcome was never seen
	Blocked                    // refused, so it did not happen
	Failed                     // permitted, and went wrong
	Allowed                    // permitted, and happened
)

var resultNames = []string{"inconclusive", "blocked", "failed", "allowed"}

func (r Result) String() string { return resultNames[r] }

// MarshalText returns the result's name.
func (r Result) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a result's name.
func (r *Result) UnmarshalText(text []byte) error { return parseName(r, resultNames, text) }

// A Surface is the way by which an action reached the mediator.
type Surface string

// The surfaces.
const (
	Run      Surface = "run"
	Hook     Surface = "hook"
	MCP      Surface = "mcp"
	Operator Surface = "operator" // a command that the operator typed, such as restore
)
