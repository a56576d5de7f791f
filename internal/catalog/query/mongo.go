package query

import "strings"

// mongo judges JavaScript for the MongoDB shell by the functions that it calls.
func (v *Verdict) mongo(text string) {
	if strings.HasPrefix(strings.TrimSpace(text), unknown) {
		v.unknown()
	}
	inCommand := false
	for text != "" {
		var word string
		quoted := strings.IndexByte("'\"`", text[0]) >= 0
		if quoted {
			word, text = cutString(text, true)
		} else {
			n := max(1, wordLength(text))
			word, text = text[:n], text[n:]
		}
		if word == "$" {
			n := wordLength(text)
			word, text = "$"+text[:n], text[n:]
		}
		text = strings.TrimLeft(text, " \t\r\n")
		switch {
		case word == "$out":
			v.destroys("replaces a collection")
		case word == "$merge":
			v.changes()
		case word == "runCommand" || word == "adminCommand":
			inCommand = true
		case inCommand && (quoted || wordLength(word) > 0):
			inCommand = false
			v.mongoCall(word, "")
		case quoted && strings.HasPrefix(text, "]("):
			v.mongoCall(word, text[2:])
		case !quoted && strings.HasPrefix(text, "(") && (wordLength(word) > 0 || word == unknown):
			v.mongoCall(word, text[1:])
		}
	}
}

func (v *Verdict) mongoCall(name, arguments string) {
	switch name {
	case "drop", "dropDatabase", "dropIndex", "dropIndexes", "dropUser", "dropAllUsers", "dropRole", "dropAllRoles", "shutdownServer", "shutdown":
		v.destroys("drops part of the database")
	case "delete", "deleteMany", "deleteOne", "remove", "findOneAndDelete":
		v.destroys("deletes documents")
	case "updateMany":
		if v.changes(); strings.HasPrefix(strings.TrimLeft(arguments, " "), "{}") {
			v.destroys("overwrites every document of a collection")
		}
	case "load", "eval", "require", "Function", "bulkWrite", unknown:
		v.unknown()
	case "find", "findOne", "aggregate", "count", "countDocuments", "estimatedDocumentCount", "distinct", "explain", "stats",
		"limit", "skip", "sort", "project", "hint", "pretty", "toArray", "forEach", "map", "filter", "join", "next", "hasNext", "size",
		"print", "printjson", "log", "stringify", "keys", "toString", "ObjectId", "ISODate", "Date", "UUID", "NumberInt", "NumberLong",
		"RegExp", "now", "function", "if", "for", "while", "use", "version", "status", "conf", "hello", "isMaster", "ping",
		"serverStatus", "hostInfo", "buildInfo", "currentOp", "dataSize", "totalSize", "storageSize", "dbStats", "collStats", "quit", "help":
	default:
		if !strings.HasPrefix(name, "get") && !strings.HasPrefix(name, "list") && !strings.HasPrefix(name, "print") {
			v.changes()
		}
	}
}
