// Package watch looks after the files in a workspace that run later, outside
// the sandbox: git's hooks, config and pointers, and agent and editor config.
// It also says which files to mask. It is for Linux, and is a guard rail: a
// change exists for a moment before it is undone.
//
// A task starts by taking a baseline of the few fixed places, and saves it so
// that a later command can finish the job if the task is killed. Whatever then
// differs from the baseline is harmless, tracked by git and so reported, or
// undone and kept in quarantine. Subfolders are walked only once the task has
// done more than read, and are settled when it ends.
//
// The quarantine is also how tasks in one repository agree. Before acting, a
// task adopts what the operator restored and what an older task put back.
package watch
