package catalog

import (
	"cmp"
	"path"
	"strings"

	"linde.example/linde/internal/action"
)

// copyFiles judges the destination of cp, mv, ln and install, which may be a file or a folder.
func copyFiles(l *line) {
	sources, destination := l.operands, l.value("--target-directory")
	intoFolder := destination != ""
	if !intoFolder {
		if len(sources) < 2 {
			return
		}
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
		intoFolder = !l.has("--no-target-directory") && (len(sources) > 1 || l.isFolder(destination))
	}
	program, role, sourceRole := l.path[0].Name, Replaces, Reads
	if l.has("--no-clobber", "--backup", "-b", "--directory") || program == "ln" && !l.has("--force") {
		role = Writes
	}
	if program == "mv" {
		if sourceRole = Writes; isStream(destination) {
			sourceRole = Shreds
		}
	}
	for _, source := range sources {
		l.use(sourceRole, source)
		switch {
		case intoFolder:
			l.use(role, bounded(destination)+"/"+path.Base(source))
		case source == "/dev/null" && role == Replaces:
			l.use(Removes, destination)
		default:
			l.use(role, destination)
		}
	}
}

func (l *line) isFolder(name string) bool {
	t := target{Place: l.place, File: File{Path: l.place.locate(l.call, name, true)}, site: l.call.Site}
	info := t.stat()
	return strings.HasSuffix(name, "/") || info != nil && info.IsDir()
}

// permissions stops a recursive change of mode or owner over the system or the whole home.
func permissions(l *line) {
	if !l.has("--recursive") {
		return
	}
	for _, name := range l.operands {
		name = l.place.locate(l.call, name, true)
		for isEverything(path.Base(name)) {
			name = path.Dir(name)
		}
		if l.place.zoneOf(name, l.call.Site) == outside && (name == l.place.Home || oneOf(name, "/ /bin /boot /etc /home /lib /root /sbin /usr /usr/bin /usr/lib /var /var/lib /Users")) {
			l.raise(lost("overwrites the permissions of a whole system folder", "name the files to change"))
		}
	}
}

func dd(l *line) {
	for _, operand := range l.operands {
		switch key, value, _ := strings.Cut(operand, "="); {
		case key == "if":
			l.use(Reads, value)
		case key == "of":
			l.use(Replaces, value)
		case !Known(key):
			l.raise(unknownText("an operand"))
		}
	}
}

// onOtherMachine reports whether a name is written HOST:PATH.
func onOtherMachine(name string) bool {
	host, _, ok := strings.Cut(name, ":")
	return ok && !strings.Contains(host, "/")
}

// transfer judges rsync and scp.
func transfer(l *line) {
	if len(l.operands) < 2 {
		return
	}
	sources, destination := l.operands[:len(l.operands)-1], l.operands[len(l.operands)-1]
	destination = bounded(destination)
	away, moves := onOtherMachine(destination), l.has("--remove-source-files")
	deletes := l.has("--delete", "--delete-before", "--delete-during", "--delete-delay", "--delete-after", "--delete-excluded")
	switch {
	case away && deletes:
		l.raise(lost("deletes files on another machine", "leave out --delete, or look first with --dry-run"))
	case away:
		l.raise(Outcome{Effect: action.Remote, Why: "writes files on another machine"})
	case !deletes:
		l.use(Writes, destination)
	}
	for _, source := range sources {
		switch {
		case !onOtherMachine(source) && moves:
			l.use(Destroys, source)
		case !onOtherMachine(source):
			l.use(Reads, source)
		case moves:
			l.raise(lost("deletes files on another machine", "leave out --remove-source-files"))
		}
		if deletes && !away {
			if strings.HasSuffix(source, "/") {
				l.use(Destroys, destination+"/")
			} else {
				l.use(Destroys, destination+"/"+path.Base(source))
			}
		}
	}
}

// tar also reads the old form, in which the first word is a bundle of flags with no dash.
func tar(l *line) {
	operands, archive, letters := l.operands, l.value("--file"), ""
	if len(operands) > 0 && l.firstAt == 1 {
		letters, operands = operands[0], operands[1:]
		if strings.Contains(letters, "f") && len(operands) > 0 {
			archive, operands = operands[0], operands[1:]
		}
	}
	if command, ok := strings.CutPrefix(l.value("--checkpoint-action"), "exec="); ok {
		l.runText("shell", command, nil)
	}
	switch {
	case l.has("--list", "--diff") || strings.ContainsAny(letters, "td"):
		l.use(Reads, archive)
	case l.has("--extract") || strings.Contains(letters, "x"):
		l.use(Reads, archive)
		l.use(Writes, cmp.Or(l.value("--directory"), "."))
	default:
		l.raise(write)
		l.use(Writes, archive)
		role := Reads
		if l.has("--remove-files") {
			role = Destroys
		}
		if dir := l.value("--directory"); dir != "" {
			l.apply(Dir, dir, nil)
		}
		for _, name := range operands {
			l.use(role, name)
		}
	}
}

// kill stops a signal to every process, or to init.
func kill(l *line) {
	args := l.call.Argv[1:]
	for i, arg := range args {
		probe := i > 0 && args[0] == "-0"
		if !probe && (arg == "-1" && i > 0 || arg == "1" && (i == 0 || !oneOf(args[i-1], "-s -n -l"))) {
			l.raise(lost("ends every process, with its unsaved work", "name the process by its id"))
		}
	}
}

// databaseFile judges a client whose first operand is a database in a file, and whose others are SQL.
func databaseFile(l *line) {
	for _, text := range l.operands[min(1, len(l.operands)):] {
		l.runText("sql", text, nil)
	}
	if len(l.operands) < 2 && !l.has("-c") {
		l.runScript("sql", "-", nil)
	}
	a := &l.result.Action
	if a.Effect == action.Read {
		return
	}
	file := ":memory:"
	if len(l.operands) > 0 {
		file = strings.TrimPrefix(l.operands[0], "file:")
	}
	outcome, used := l.place.Judge(l.call, Discards, file)
	forTests := l.place.zoneOf(used.Path, l.call.Site) == inWorkspace && strings.Contains(strings.TrimPrefix(used.Path, l.place.Workspace), "test")
	if strings.HasPrefix(file, ":memory:") {
		l.set(write)
		return
	}
	if a.Effect == action.Remote || outcome.Effect == action.Write || forTests {
		l.set(write)
	}
	l.use(Writes, file)
}
