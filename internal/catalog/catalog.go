// Package catalog says what a command does. Match turns a Call into an action,
// the paths it uses and what it runs in turn. The knowledge is in data files,
// whose format docs/catalog.md gives; package builtin holds those that ship.
package catalog
