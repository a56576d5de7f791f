// Package samplecli is a cobra CLI with 500 commands, which talks HTTP as a guarded one would.
package samplecli

import (
	"net/http"
	"os"
	"strconv"

	"github.com/spf13/cobra"
)

// New returns its root.
func New() *cobra.Command {
	root := &cobra.Command{Use: "sample"}
	for i := range 100 {
		group := &cobra.Command{Use: "thing" + strconv.Itoa(i)}
		for _, verb := range []string{"list", "get", "create", "update", "delete"} {
			cmd := &cobra.Command{Use: verb, Short: "Do it to one thing", RunE: fetch}
			cmd.Flags().String("name", "", "its name")
			cmd.Flags().Int("limit", 0, "how many")
			group.AddCommand(cmd)
		}
		root.AddCommand(group)
	}
	return root
}

func fetch(_ *cobra.Command, addresses []string) error {
	for _, address := range addresses {
		response, err := http.Get(address)
		if err != nil {
			return err
		}
		response.Body.Close()
	}
	return nil
}

// Run runs root, and exits if it fails.
func Run(root *cobra.Command) {
	if root.Execute() != nil {
		os.Exit(1)
	}
}
