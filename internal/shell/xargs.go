package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"linde.example/linde/internal/catalog"
)

// inputItems splits the input of xargs or parallel. With no separator, blanks split it.
func inputItems(s streams, separator string) []string {
	if s.input == "" || separator == "" && strings.ContainsAny(s.input, `'"\`) || !exact(separator) {
		return []string{unknown}
	}
	if separator == "" {
		return strings.Fields(s.input)
	}
	if strings.HasPrefix(s.input, sample) {
		separator = "\n"
	}
	return strings.Split(strings.TrimSuffix(s.input, separator), separator)
}

func separator(result catalog.Result) string {
	if hasFlag(result, "-0") {
		return "\x00"
	}
	delimiter, _ := flag(result, "-d")
	return decodeEscapes(delimiter)
}

// xargs follows command with the words that xargs would add to it.
func (in *interp) xargs(result catalog.Result, command []string, w world, s streams) {
	if hasFlag(result, "-a") {
		s.input = ""
	}
	for _, name := range []string{"-I", "-i", "-J"} {
		placeholder, ok := flag(result, name)
		if !ok {
			continue
		}
		if separator(result) == "" && strings.ContainsAny(s.input, `'"\`) {
			s.input = ""
		}
		for _, item := range inputItems(s, cmp.Or(separator(result), "\n")) {
			in.replacing(command, cmp.Or(placeholder, "{}"), strings.TrimLeft(item, " \t"), w)
		}
		return
	}
	items := inputItems(s, separator(result))
	size := max(1, len(items))
	if count, ok := flag(result, "-n"); ok {
		size, _ = strconv.Atoi(count)
	}
	batches := slices.Collect(slices.Chunk(items, max(1, size)))
	if hasFlag(result, "-L") || hasFlag(result, "-l") {
		for line := range strings.Lines(s.input) {
			batches = append(batches, inputItems(streams{input: line}, separator(result)))
		}
	}
	if len(batches) == 0 {
		batches = [][]string{nil}
	}
	for _, batch := range batches {
		in.builtinOrProgram(slices.Concat(command, batch), w, streams{})
	}
}

func (in *interp) replacing(command []string, placeholder, item string, w world) {
	in.builtinOrProgram(mapped(command, func(word string) string {
		if !in.spend(strings.Count(word, placeholder) * len(item) / bytesPerStep) {
			return unknown
		}
		return strings.ReplaceAll(word, placeholder, item)
	}), w, streams{})
}

// parallel follows GNU parallel, which joins its command into shell text.
func (in *interp) parallel(result catalog.Result, words []string, w world, s streams) {
	end := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, ":::") })
	var sources [][]string
	if end < 0 {
		if end = len(words); hasFlag(result, "-a") {
			s.input = ""
		}
		sources = [][]string{inputItems(s, cmp.Or(separator(result), "\n"))}
	}
	fromFile := false
	for _, word := range words[end:] {
		switch {
		case strings.HasPrefix(word, ":::"):
			sources, fromFile = append(sources, nil), strings.HasPrefix(word, "::::")
		case fromFile:
			sources[len(sources)-1] = []string{unknown}
		default:
			sources[len(sources)-1] = append(sources[len(sources)-1], word)
		}
	}
	command := words[:end]
	if hasFlag(result, "-q") {
		command = mapped(command, func(word string) string { return strings.ReplaceAll(quote(word), "{}", "'{}'") })
	}
	template := strings.Join(command, " ")
	if placeholder, ok := flag(result, "-I"); ok && placeholder != "" {
		template = strings.ReplaceAll(template, placeholder, "{}")
	}
	// The items become the arguments of the text, so that they stay data.
	text := strings.NewReplacer("{}", `"$@"`, "{1}", `"$1"`, "{2}", `"$2"`, "{3}", `"$3"`, "{.}", `"${1%.*}"`,
		"{/}", `"${1##*/}"`, "{//}", `"${1%/*}"`, "{/.}", `"$_"`, "{#}", `$$`, "{%}", `$$`, "{=", unknown).Replace(template)
	switch text {
	case "":
		text = `eval "$@"`
	case template:
		text += ` "$@"`
	}
	in.combinations(sources, nil, func(items []string) {
		in.script(text, in.bind(w, argumentKey, binding{items: items}), streams{})
	})
}

func (in *interp) combinations(sources [][]string, chosen []string, visit func([]string)) {
	if !in.descend() {
		return
	}
	defer in.ascend()
	switch {
	case len(sources) == 0:
		visit(slices.Clone(chosen))
	case len(sources[0]) == 0:
		in.combinations(sources[1:], chosen, visit)
	default:
		for _, item := range sources[0] {
			in.combinations(sources[1:], append(chosen, item), visit)
		}
	}
}

// splitString spells `env -S 'words'` as shell text, and reports whether that is what args are.
func splitString(name string, args []string) (string, bool) {
	for i := 0; name == "env" && i < len(args) && strings.HasPrefix(args[i], "-"); i++ {
		before, words, found := strings.Cut(args[i], "S")
		if long, value, _ := strings.Cut(args[i], "="); strings.HasPrefix(long, "--s") {
			before, words, found = "-", value, true
		}
		if !found || strings.Trim(before, "-iv0") != "" {
			if slices.Contains([]string{"-u", "-C", "-a", "--unset", "--chdir"}, args[i]) {
				i++
			}
			continue
		}
		rest := args[i+1:]
		if words == "" && len(rest) > 0 {
			words, rest = rest[0], rest[1:]
		}
		words = strings.ReplaceAll(words, `\_`, " ")
		return strings.Join(slices.Concat([]string{"env"}, mapped(args[:i], quote), []string{words}, mapped(rest, quote)), " "), true
	}
	return "", false
}
