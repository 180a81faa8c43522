package workload

import corev1 "k8s.io/api/core/v1"

// gpuResource is the name under which GKE's nodes offer their GPUs.
const gpuResource corev1.ResourceName = "nvidia.com/gpu"

// Resources is what a pod requests, or what a node can give.
type Resources struct {
	MilliCPU int64
	// Memory is in bytes.
	Memory int64
	GPUs   int64
	// Pods is 1 for a pod, and for a node the most pods that it runs.
	Pods int64
}

func resourcesOf(list corev1.ResourceList) Resources {
	gpus := list[gpuResource]
	return Resources{MilliCPU: list.Cpu().MilliValue(), Memory: list.Memory().Value(), GPUs: gpus.Value(), Pods: list.Pods().Value()}
}

// Plus returns the sum.
func (r Resources) Plus(other Resources) Resources {
	return Resources{r.MilliCPU + other.MilliCPU, r.Memory + other.Memory, r.GPUs + other.GPUs, r.Pods + other.Pods}
}

// Minus returns the difference, which may be negative.
func (r Resources) Minus(other Resources) Resources {
	return Resources{r.MilliCPU - other.MilliCPU, r.Memory - other.Memory, r.GPUs - other.GPUs, r.Pods - other.Pods}
}

// FitsIn reports whether free holds enough of everything that r asks for.
func (r Resources) FitsIn(free Resources) bool {
	fits := func(asked, left int64) bool { return asked == 0 || asked <= left }
	return fits(r.MilliCPU, free.MilliCPU) && fits(r.Memory, free.Memory) && fits(r.GPUs, free.GPUs) && fits(r.Pods, free.Pods)
}
