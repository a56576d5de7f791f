package settings

// Plain returns a JSON object as strict JSON, with its keys in their order.
func (JSON) Plain(text string) (string, error) {
	d, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	return d.plain, nil
}
