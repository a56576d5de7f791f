package query

import (
	"slices"
	"strings"
)

func (v *Verdict) redis(text string) {
	for line := range strings.Lines(strings.ToLower(text)) {
		words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(line))
		if len(words) > 1 && strings.Trim(words[0], "0123456789") == "" {
			words = words[1:] // a repeat count
		}
		if len(words) > 0 {
			v.redisCommand(words[0], words[1:])
		}
	}
}

func (v *Verdict) redisCommand(name string, args []string) {
	sub := ""
	if len(args) > 0 {
		sub = args[0]
	}
	switch name {
	case "flushall", "flushdb", "swapdb", "replicaof", "slaveof":
		v.destroys("discards a whole database")
	case "del", "unlink", "getdel", "hdel", "xdel", "xtrim", "ltrim", "zremrangebyscore", "zremrangebyrank", "zremrangebylex",
		"json.del", "json.forget", "ft.dropindex", "ts.del":
		v.destroys("deletes keys or their content")
	case "shutdown":
		v.destroys("stops the server, with whatever it has not saved")
	case "eval", "evalsha", "fcall":
		v.unknown()
		for _, word := range strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return r < 'a' || r > 'z' }) {
			if word == "del" || word == "unlink" || word == "flushall" || word == "flushdb" {
				v.destroys("deletes keys")
			}
		}
	case "config", "client", "cluster", "acl", "memory", "slowlog", "latency", "script", "function", "module", "xgroup", "sentinel", "debug":
		switch {
		case slices.Contains([]string{"flush", "delete", "destroy", "deluser", "flushslots", "segfault"}, sub), name == "cluster" && sub == "reset":
			v.destroys("discards the server's state")
		case !slices.Contains([]string{
			"get", "list", "info", "nodes", "slots", "shards", "keyslot", "whoami", "users", "getuser", "cat", "usage", "stats",
			"doctor", "len", "latest", "history", "exists", "id", "getname", "help", "masters", "master", "replicas",
		}, sub):
			v.changes()
		}
	case "get", "mget", "getrange", "getbit", "strlen", "exists", "type", "ttl", "pttl", "expiretime", "keys", "scan", "randomkey",
		"dump", "object", "dbsize", "info", "ping", "echo", "time", "role", "lastsave", "command", "monitor", "select", "auth",
		"hello", "quit", "exit", "help", "multi", "exec", "discard", "watch", "subscribe", "psubscribe", "pubsub",
		"hget", "hmget", "hgetall", "hkeys", "hvals", "hlen", "hexists", "hscan", "hstrlen", "hrandfield",
		"lrange", "llen", "lindex", "lpos", "smembers", "sismember", "smismember", "scard", "sscan", "srandmember", "sinter",
		"sunion", "sdiff", "zrange", "zrevrange", "zrangebyscore", "zrevrangebyscore", "zrangebylex", "zcard", "zcount",
		"zscore", "zmscore", "zrank", "zrevrank", "zscan", "xrange", "xrevrange", "xlen", "xinfo", "xread", "xpending",
		"bitcount", "bitpos", "pfcount", "geopos", "geodist", "geosearch", "json.get", "json.type", "ft.search", "ft.info", "ts.range":
	default:
		if strings.Contains(name, unknown) {
			v.unknown()
		}
		v.changes()
	}
}
