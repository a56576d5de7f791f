package policy

// DefaultProcesses is the limit that no layer asked for, so a machine that cannot enforce it may go without.
const DefaultProcesses = defaultProcesses
