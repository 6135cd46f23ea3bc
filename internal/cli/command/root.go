// Package command implements `kubectl rg`.
package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/render"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/version"
)

// app is what the commands share.
type app struct {
	genericiooptions.IOStreams
	kube *genericclioptions.ConfigFlags
	// contexts has each --context.
	contexts []string
}

// Main runs the plugin, and returns its exit code. args starts with the program's name.
func Main(args []string, streams genericiooptions.IOStreams) int {
	// Silence the libraries' logs: each command reports its own errors.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	root := (&app{IOStreams: streams, kube: genericclioptions.NewConfigFlags(false)}).command()
	if isStandIn(args[0]) {
		args = slices.Insert(slices.Clone(args), 1, "helm")
	}
	root.SetArgs(args[1:])

	cmd, err := root.ExecuteC()
	if code, isExit := errors.AsType[exit.Code](err); isExit || err == nil {
		return int(code)
	}
	fmt.Fprintln(streams.ErrOut, "error:", text.Line(err.Error(), 2048))
	if slices.Contains([]string{"wait", "preflight", "helm"}, cmd.Name()) {
		return int(exit.Unknown)
	}
	return int(exit.Failed)
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-rg",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl rg"},
		Short:         "See whether what you deployed works, and if not, why",
		SilenceErrors: true,
		SilenceUsage:  true,
		// kustomize and kpt run a function with no arguments.
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runAsFunction(groupSpec{stamps: true}, cmd.Help) },
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	a.kube.AddFlags(root.PersistentFlags())
	contextFlag := root.PersistentFlags().Lookup("context")
	contextFlag.Value, contextFlag.Usage = repeatable{contextFlag.Value, &a.contexts}, "the kubeconfig context; wait and status take several"
	// The rest of kubectl's flags work too, but would crowd the help.
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, f.Name)
	})
	// These fail only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("namespace", a.completeNamespaces)
	_ = root.RegisterFlagCompletionFunc("context", a.completeContexts)
	root.AddCommand(a.statusCommand(), a.waitCommand(), a.preflightCommand(), a.helmCommand(), a.historyCommand(), a.createCommand(), a.checkCommand(), &cobra.Command{
		Use: "version", Short: "Print the plugin's version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.Out, "kubectl-rg", version.String()) },
	})
	return root
}

func (a *app) addInputFlags(cmd *cobra.Command, input *files.Input) {
	input.Stdin = a.In
	cmd.Flags().StringArrayVarP(&input.Paths, "filename", "f", nil, "file or directory to read, or - for standard input; may be repeated")
	cmd.Flags().StringVarP(&input.Kustomization, "kustomize", "k", "", "directory with a kustomization to build and read")
	cmd.Flags().BoolVarP(&input.Recursive, "recursive", "R", false, "also read subdirectories")
}

// addOutputFlag adds -o, which takes one of the given formats.
func addOutputFlag(cmd *cobra.Command, into *render.Format, formats ...render.Format) {
	names := strings.Fields(strings.Trim(fmt.Sprint(formats), "[]"))
	choices := strings.Join(names, " or ")
	cmd.Flags().FuncP("output", "o", "`format`: "+choices, func(value string) error {
		*into = render.Format(value)
		if !slices.Contains(formats, *into) {
			return errors.New("use " + choices)
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // The flag has just been added.
}
