package host

// MCPCall reads the call of a server's tool, whose arguments are a JSON object.
func MCPCall(server, tool string, arguments []byte) (c Call, err error) {
	input, err := readObject(arguments)
	if err == nil {
		err = c.mcp(server, tool, input)
	}
	return c, err
}

// Fold gives one spelling to all the JSON keys that some decoder takes for the same.
func Fold(key string) string { return fold(key) }
