/* Graphs of kernels. Only their dependencies order the nodes: the newest that is ready goes first.
 */
#include "tests/cuda_driver/driver.h"

struct CUgraphNode_st {
    CUgraph graph;
    CUgraphNode older;
    standin_launch launch;
    bool placed; /* while instantiating */
    size_t dependency_count;
    CUgraphNode dependencies[];
};

struct CUgraph_st {
    CUgraphNode newest;
    size_t node_count;
};

typedef struct step {
    CUgraphNode origin;
    standin_launch launch;
} step;

struct CUgraphExec_st {
    standin_time last_launch_end;
    size_t step_count;
    step steps[];
};

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags)
{
    CALL(IN_CONTEXT);
    require(!flags, "cuGraphCreate takes no flags");
    *phGraph = standin_create("graph", sizeof(struct CUgraph_st));
    return result;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    CALL(IN_CONTEXT);
    standin_check("graph", hGraph);
    CUgraphNode node = standin_create("graph node", sizeof(struct CUgraphNode_st) +
                                                        numDependencies * sizeof(CUgraphNode));
    for (size_t i = 0; i < numDependencies; i++) {
        standin_check("graph node", dependencies[i]);
        require(dependencies[i]->graph == hGraph, "a dependency is in another graph");
        for (size_t earlier = 0; earlier < i; earlier++)
            require(dependencies[earlier] != dependencies[i], "a dependency is given twice");
        node->dependencies[node->dependency_count++] = dependencies[i];
    }
    node->graph = hGraph;
    node->older = hGraph->newest;
    node->launch = standin_prepare(nodeParams);
    hGraph->newest = node;
    hGraph->node_count++;
    *phGraphNode = node;
    return result;
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    RELEASING(IN_CONTEXT);
    standin_check("graph", hGraph);
    while (hGraph->newest) {
        CUgraphNode node = hGraph->newest;
        hGraph->newest = node->older;
        standin_destroy("graph node", node);
    }
    standin_destroy("graph", hGraph);
    return result;
}

static bool is_ready(CUgraphNode node)
{
    for (size_t i = 0; i < node->dependency_count; i++)
        if (!node->dependencies[i]->placed)
            return false;
    return !node->placed;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    CALL(IN_CONTEXT);
    require(!flags, "flags on an executable graph are not modelled");
    standin_check("graph", hGraph);
    CUgraphExec exec = standin_create("executable graph", sizeof(struct CUgraphExec_st) +
                                                              hGraph->node_count * sizeof(step));
    while (exec->step_count < hGraph->node_count) {
        CUgraphNode node = hGraph->newest;
        while (!is_ready(node))
            node = node->older;
        node->placed = true;
        exec->steps[exec->step_count++] = (step){node, node->launch};
    }
    for (CUgraphNode node = hGraph->newest; node; node = node->older)
        node->placed = false;
    *phGraphExec = exec;
    standin_counts.instantiations++;
    return result;
}

/* The node must still be in its graph, which must therefore outlive the last update. */
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                        const CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    CALL(IN_CONTEXT);
    standin_check("executable graph", hGraphExec);
    standin_check("graph node", hNode);
    for (size_t i = 0; i < hGraphExec->step_count; i++)
        if (hGraphExec->steps[i].origin == hNode) {
            hGraphExec->steps[i].launch = standin_prepare(nodeParams);
            standin_counts.node_updates++;
            return result;
        }
    standin_violation("the node is not in the executable graph");
}

/* The queue takes copies, so neither an update nor destruction reaches a launch already made. */
CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    CALL(IN_CONTEXT);
    standin_check("executable graph", hGraphExec);
    standin_follow(hStream, &hGraphExec->last_launch_end);
    for (size_t i = 0; i < hGraphExec->step_count; i++)
        standin_queue_launch(hStream, &hGraphExec->steps[i].launch);
    hGraphExec->last_launch_end = standin_end_of(hStream);
    standin_counts.graph_launches++;
    return result;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec)
{
    RELEASING(IN_CONTEXT);
    standin_destroy("executable graph", hGraphExec);
    return result;
}
