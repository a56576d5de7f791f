package broker

import (
	"net"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/hostname"
	"linde.example/linde/internal/policy"
)

// An objection is why a call must not run with a credential, whatever its effect.
// Neither text may quote a value, since receipts keep them.
type objection struct{ why, hint string }

const (
	hintYourself = "a brokered tool is already signed in and set up; if this is needed, run it yourself"
	whyPrints    = "could print the credential"
	whyRuns      = "would run another program beside the credential"
	whyMoves     = "changes where the credential goes"
)

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// object returns the first reason to refuse a call that the catalog has read, or nil.
func object(tool policy.Tool, result catalog.Result) *objection {
	command := result.Action.Command
	if o := objectToFlags(tool, command); o != nil {
		return o
	}
	if o := objectToWords(command, result); o != nil {
		return o
	}
	// cobra takes a last -h for --help, and the catalog has judged the call as if it were absent.
	help := command.Argv[len(command.Argv)-1] == "-h" && slices.Equal(result.Unlisted, []string{"-h"})
	switch {
	case len(result.Unlisted) > 0 && !help:
		return &objection{
			"has a flag that the catalog does not list, or lists only after the subcommand",
			"see `linde tool show " + tool.Name + "`; the operator can add flags with `linde tool learn " + tool.Name + "`",
		}
	case slices.ContainsFunc(result.Runs, func(run catalog.Run) bool { return run.Site == catalog.Here }):
		return &objection{whyRuns, "run that program by itself, and join the two with a pipe"}
	case result.Action.Why == "prints the credential":
		return &objection{whyPrints, hintYourself}
	case command.Words[0] == "psql":
		return objectToPsql(command)
	}
	return nil
}

func objectToFlags(tool policy.Tool, command action.Command) *objection {
	for _, flag := range command.Flags {
		switch name := strings.TrimLeft(flag.Names[0], "-"); {
		case among(name, "show-token show-secret show-secrets show-password show-credentials print-token reveal"):
			return &objection{whyPrints, hintYourself}
		case among(name, `base-url api-url api-host api-base endpoint endpoint-url server server-url address proxy
			insecure insecure-skip-tls-verify no-verify-ssl tls-server-name certificate-authority ca-bundle`):
			return &objection{whyMoves, hintYourself}
		case among(name, "config config-file config-dir kubeconfig kuberc token api-key client-key client-certificate load-restrictor"):
			return &objection{"replaces the tool's settings or its credential", hintYourself}
		case among(name, "host hostname") && !reaches(tool, flag.Value):
			return &objection{whyMoves, "name one of " + tool.Key() + ".hosts, or leave the flag out"}
		case name == "jq" && readsEnvironment(flag.Value):
			return &objection{whyPrints + " through jq's env", "leave --jq out, and pipe the output to jq"}
		}
	}
	return nil
}

func reaches(tool policy.Tool, host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host, err := hostname.Canonical(host)
	return err == nil && slices.ContainsFunc(tool.Hosts, func(p hostname.Pattern) bool { return p.MatchHost(host) })
}

// readsEnvironment reports whether a jq program names env or $ENV, other than as a field.
func readsEnvironment(program string) bool {
	for word := range strings.FieldsFuncSeq(program, func(r rune) bool { return r != '.' && r != '_' && !isLetter(r) }) {
		if name, _, _ := strings.Cut(word, "."); name == "env" || name == "ENV" {
			return true
		}
	}
	return false
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func objectToWords(command action.Command, result catalog.Result) *objection {
	words := command.Words[1:]
	if result.StrayAt > 0 || !result.Listed {
		// cobra skips such words when it looks for the subcommand, and the catalog does not.
		if slices.ContainsFunc(command.Operands, func(word string) bool { return word == "" || word[0] == '-' }) {
			return &objection{"has an empty word or a dash where a subcommand may stand", "leave it out"}
		}
		words = slices.Concat(words, command.Operands)
		words = words[:min(len(words), max(2, len(command.Words)-1))]
	}
	switch {
	case len(words) == 0:
		return nil
	case len(words) > 1 && among(words[1], "status can-i whoami current-context get-contexts") && among(words[0], "auth config"):
		return nil
	case among(words[0], "auth config configure login logout init env credentials"), slices.ContainsFunc(words, namesCredential):
		return &objection{"could print or replace the credential", hintYourself}
	case among(words[0], "alias extension plugin plugins copilot mcp shell repl"),
		result.StrayAt == 1 && among(command.Words[0], "gh kubectl"):
		return &objection{"is an alias, an extension or a shell, whose commands cannot be judged", "spell out the tool's own subcommand"}
	}
	return nil
}

func namesCredential(word string) bool {
	return word == "token" || strings.HasSuffix(word, "-token") || strings.HasSuffix(word, "-password") || strings.HasSuffix(word, "-credentials")
}
