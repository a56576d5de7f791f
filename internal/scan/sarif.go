package scan

import (
	"net/url"
	"slices"
	"strings"

	"linde.example/linde/internal/display"
	"linde.example/linde/internal/trust"
)

// A SARIF is a report in the Static Analysis Results Interchange Format 2.1.0, ready to encode as JSON.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results    []sarifResult `json:"results"`
	Properties struct {
		Origin string      `json:"origin"`
		Trust  trust.State `json:"trust"`
	} `json:"properties"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID          Kind      `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifResult struct {
	Rule      Kind             `json:"ruleId"`
	Level     Level            `json:"level"`
	Message   sarifText        `json:"message"`
	Locations [1]sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI  string `json:"uri"`
			Base string `json:"uriBaseId"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// SARIF converts the report. The version is linde's.
func (r *Report) SARIF(version string) SARIF {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "linde", version, []sarifRule{}
	run.Properties.Origin, run.Properties.Trust = r.Origin, r.Trust
	// In a message, brackets make a link and braces a placeholder.
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	for _, f := range r.Findings {
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Kind }) {
			driver.Rules = append(driver.Rules, sarifRule{f.Kind, sarifText{f.Kind.describe()}})
		}
		text := strings.Join(append([]string{f.Path + " " + f.Message}, f.Details...), "; ")
		result := sarifResult{Rule: f.Kind, Level: f.Level, Message: sarifText{literal.Replace(display.Text(text))}}
		at := &result.Locations[0].Physical
		at.Artifact.URI, at.Artifact.Base = strings.ReplaceAll(url.PathEscape(f.Path), "%2F", "/"), "%SRCROOT%"
		at.Artifact.URI = strings.ReplaceAll(at.Artifact.URI, ":", "%3A") // or it could end a scheme
		at.Region.Line = max(f.Line, 1)
		run.Results = append(run.Results, result)
	}
	return SARIF{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run}}
}
