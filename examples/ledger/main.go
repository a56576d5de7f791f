// Ledger is a small accounting CLI over HTTP, guarded by cobraguard.
//
//	ledger invoices void 1 --dry-run    # needs no server
//	ledger demo &
//	ledger invoices list
//	ledger agent guard --host claude-code
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"linde.example/linde/cobraguard"
	"linde.example/linde/examples/ledger/demo"
)

const demoAddress = "127.0.0.1:8347"

func main() {
	if newRoot().Execute() != nil {
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "ledger",
		Short: "Keep invoices, contacts and bills",
		Long: `Keep invoices, contacts and bills. LEDGER_URL and LEDGER_TOKEN name the server
and the credential; without them it talks to "ledger demo".`,
		SilenceUsage: true,
	}
	root.PersistentFlags().String("company", "", "act for the company with this `ID`")
	for _, resource := range []*cobra.Command{invoices(), contacts(), bills()} {
		cobraguard.SupportDryRun(resource) // all their requests go through send
		root.AddCommand(resource)
	}
	root.AddCommand(newDemo())
	cobraguard.Attach(root)
	return root
}

func newDemo() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve sample books from memory",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "LEDGER_URL=http://%s\n", listener.Addr())
			return (&http.Server{Handler: demo.New(), ReadHeaderTimeout: time.Minute}).Serve(listener)
		},
	}
	cmd.Flags().StringVar(&address, "listen", demoAddress, "the `ADDRESS` to listen on")
	cobraguard.SetEffect(cmd, cobraguard.Write) // "demo" is no verb
	return cmd
}
