// Package plugin is `kubectl rg`.
package plugin

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/version"
)

// Exit codes. Only wait tells its failures apart.
const (
	exitFailed   = 1
	exitTimedOut = 2
	exitUnknown  = 3
)

// exitError ends the program with a code, once all has been said.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit code ", int(e)) }

// app is what the commands share.
type app struct {
	genericiooptions.IOStreams
	kube *genericclioptions.ConfigFlags
}

// Main runs the plugin, and returns its exit code. args starts with the program's name.
func Main(args []string, streams genericiooptions.IOStreams) int {
	// Each failure is reported once, by the command that meets it.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	root := (&app{IOStreams: streams, kube: genericclioptions.NewConfigFlags(true)}).command()
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl_complete-") {
		// kubectl completes a plugin's arguments by running a program of this name.
		args = slices.Insert(slices.Clone(args), 1, cobra.ShellCompRequestCmd)
	}
	root.SetArgs(args[1:])

	cmd, err := root.ExecuteC()
	if code, said := errors.AsType[exitError](err); said || err == nil {
		return int(code)
	}
	fmt.Fprintln(streams.ErrOut, "error:", text.Line(err.Error(), 2048))
	if cmd.Name() == "wait" {
		return exitUnknown
	}
	return exitFailed
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-rg",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl rg"},
		Short:         "See whether what you deployed works, and if not, why",
		SilenceErrors: true,
		SilenceUsage:  true,
		// kustomize and kpt run a function with no arguments.
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runAsFunction(groupSpec{}, cmd.Help) },
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	a.kube.AddFlags(root.PersistentFlags())
	// The rest of kubectl's flags work too, and would bury ours.
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, f.Name)
	})
	root.AddCommand(a.statusCommand(), a.waitCommand(), a.historyCommand(), a.createCommand(), a.checkCommand(), &cobra.Command{
		Use: "version", Short: "Print the plugin's version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.Out, "kubectl-rg", version.String()) },
	})
	return root
}

func (a *app) addInputFlags(cmd *cobra.Command, input *manifest.Input) {
	input.Stdin = a.In
	cmd.Flags().StringArrayVarP(&input.Paths, "filename", "f", nil, "file or directory to read, or - for standard input; may be repeated")
	cmd.Flags().StringVarP(&input.Kustomization, "kustomize", "k", "", "directory with a kustomization to build and read")
	cmd.Flags().BoolVarP(&input.Recursive, "recursive", "R", false, "also read subdirectories")
}

// addOutputFlag adds -o, which takes one of some formats.
func addOutputFlag(cmd *cobra.Command, into *render.Format, formats ...render.Format) {
	choices := strings.ReplaceAll(strings.Trim(fmt.Sprint(formats), "[]"), " ", " or ")
	cmd.Flags().FuncP("output", "o", "`format`: "+choices, func(value string) error {
		*into = render.Format(value)
		if !slices.Contains(formats, *into) {
			return errors.New("use " + choices)
		}
		return nil
	})
}
