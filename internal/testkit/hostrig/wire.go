package hostrig

import (
	"encoding/json"
	"fmt"
	"strings"
)

type event struct{ name, data string }

// A format gives the events that make a call, or that end the run if step is nil.
type format func(step *Step, id string) []event

func formatOf(path string) format {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return messagesEvents
	case strings.HasSuffix(path, "/responses"):
		return responsesEvents
	case strings.HasSuffix(path, "/chat/completions"):
		return chatEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return geminiEvents
	}
	return nil
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func typed(name, members string) event {
	return event{name, fmt.Sprintf(`{"type":%q%s}`, name, members)}
}

func messagesEvents(step *Step, id string) []event {
	const usage = `"usage":{"input_tokens":1,"output_tokens":1}`
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`, "end_turn"
	if step != nil {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, step.Tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+encode(encode(step.Args))+`}`, "tool_use"
	}
	return []event{
		typed("message_start", `,"message":{"id":"msg_`+id+`","type":"message","role":"assistant","model":"mock","content":[],`+usage+`}`),
		typed("content_block_start", `,"index":0,"content_block":`+block),
		typed("content_block_delta", `,"index":0,"delta":`+delta),
		typed("content_block_stop", `,"index":0`),
		typed("message_delta", `,"delta":{"stop_reason":"`+stop+`"},`+usage),
		typed("message_stop", ""),
	}
}

func responsesEvents(step *Step, id string) []event {
	var item string
	switch {
	case step == nil:
		item = `"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]`
	case step.Raw != "":
		item = fmt.Sprintf(`"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s`, id, step.Tool, encode(step.Raw))
	default:
		item = fmt.Sprintf(`"type":"function_call","call_id":%q,"name":%q,"arguments":%s`, id, step.Tool, encode(encode(step.Args)))
		if step.Namespace != "" {
			item += `,"namespace":` + encode(step.Namespace)
		}
	}
	return []event{
		typed("response.output_item.done", `,"item":{`+item+`}`),
		typed("response.completed", `,"response":{"id":"resp_`+id+`"}`),
	}
}

func chatEvents(step *Step, id string) []event {
	delta, finish := `{"content":"done"}`, "stop"
	if step != nil {
		delta = fmt.Sprintf(`{"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]}`,
			id, step.Tool, encode(encode(step.Args)))
		finish = "tool_calls"
	}
	return []event{{data: `{"choices":[{"index":0,"delta":` + delta + `,"finish_reason":"` + finish + `"}]}`}, {data: "[DONE]"}}
}

func geminiEvents(step *Step, id string) []event {
	part := `{"text":"done"}`
	if step != nil {
		part = fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":%s}}`, id, step.Tool, encode(step.Args))
	}
	return []event{{data: `{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}}
}
