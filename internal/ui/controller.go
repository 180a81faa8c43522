package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"slipway/internal/base/text"
	"slipway/internal/check"
	"slipway/internal/kcc"
)

// Instances prints a list of Config Controller instances, by default as gcloud's table.
func Instances(w io.Writer, format Format, instances []*kcc.Instance, fullName bool) error {
	switch format.name {
	case "":
		return instanceTable(w, instances, fullName)
	case "json":
		documents := make([][]byte, len(instances))
		for i, instance := range instances {
			documents[i] = instance.Raw
		}
		return format.Print(w, fmt.Appendf(nil, "[%s]", bytes.Join(documents, []byte(","))))
	}
	for _, instance := range instances {
		if format.name == "yaml" {
			fmt.Fprintln(w, "---")
		}
		if err := format.Print(w, instance.Raw); err != nil {
			return err
		}
	}
	return nil
}

func instanceTable(w io.Writer, instances []*kcc.Instance, fullName bool) error {
	if len(instances) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tLOCATION\tSTATE")
	for _, instance := range instances {
		id := instance.ID()
		if fullName || id.Name == "" {
			id.Name = instance.Name
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", text.Line(id.Name), text.Line(id.Location), text.Line(instance.State))
	}
	return table.Flush()
}

// Identity prints Config Connector's service account, by default bare.
func Identity(w io.Writer, format Format, account string) error {
	const key = "googleServiceAccount"
	if format.IsDefault() {
		format = Format{name: "value", keys: key}
	}
	document, _ := json.Marshal(map[string]string{key: account})
	return format.Print(w, document)
}

// InstanceFindings is Findings for an instance that is to be created.
func InstanceFindings(w io.Writer, style Style, report check.Report) {
	findings(w, style, report, "--check")
}

// InstanceFailure prints why work on an instance failed.
func InstanceFailure(w io.Writer, style Style, e kcc.Explanation) {
	if e.Message != "" {
		fmt.Fprintf(w, "%s %s\n", style.Red("Error:"), e.Message)
	}
	seen(w, style, e.Evidence, e.Message)
	Causes(w, style, e.Causes)
}
