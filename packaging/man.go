package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manPages returns the roff text of a page for cmd and for each command beneath it, by page name.
func manPages(cmd *cobra.Command, version string) map[string]string {
	pages := map[string]string{pageName(cmd): manPage(cmd, version)}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			maps.Copy(pages, manPages(sub, version))
		}
	}
	return pages
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func manPage(cmd *cobra.Command, version string) string {
	var page, options, commands strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&page, ".SH %s\n%s", title, body)
		}
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { options.WriteString(option(flag)) })
	cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) { options.WriteString(option(flag)) })
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			commands.WriteString(".TP\n" + reference(sub) + line(sub.Short))
		}
	}
	fmt.Fprintf(&page, ".TH %s 1 \"\" \"linde %s\"\n.nh\n.ad l\n", strings.ToUpper(pageName(cmd)), version)
	section("NAME", pageName(cmd)+` \- `+escape(cmd.Short)+"\n")
	section("SYNOPSIS", line(cmd.UseLine()))
	section("DESCRIPTION", paragraphs(cmd.Long))
	section("COMMANDS", commands.String())
	section("OPTIONS", options.String())
	section("EXAMPLES", paragraphs(cmd.Example))
	if cmd.HasParent() {
		section("SEE ALSO", reference(cmd.Parent()))
	}
	return page.String()
}

func reference(cmd *cobra.Command) string { return ".BR " + escape(pageName(cmd)) + " (1)\n" }

func option(flag *pflag.Flag) string {
	if flag.Hidden {
		return ""
	}
	names := "--" + flag.Name
	if flag.Shorthand != "" {
		names = "-" + flag.Shorthand + ", " + names
	}
	value, usage := pflag.UnquoteUsage(flag)
	switch flag.DefValue {
	case "", "false", "0", "0s", "[]":
	default:
		usage += " (default " + flag.DefValue + ")"
	}
	return fmt.Sprintf(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s", escape(names), escape(value), line(usage))
}

// paragraphs fills prose, and keeps the layout of a paragraph with an indented line.
func paragraphs(text string) string {
	var out strings.Builder
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var lines strings.Builder
		for text := range strings.Lines(paragraph) {
			lines.WriteString(line(strings.TrimSuffix(text, "\n")))
		}
		if strings.Contains("\n"+paragraph, "\n ") {
			out.WriteString(".PP\n.EX\n" + lines.String() + ".EE\n")
		} else if paragraph != "" {
			out.WriteString(".PP\n" + lines.String())
		}
	}
	return out.String()
}

// line begins with a character of no width, so that a leading dot is not a request.
func line(text string) string { return `\&` + escape(text) + "\n" }

// escape keeps the ASCII marks that roff would turn into typographic ones, so that examples can be pasted.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
}
