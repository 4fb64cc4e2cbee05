#include "session/plan.h"

void mw_plan_drop(mw_plan *plan) {
    if (!plan || atomic_fetch_sub(&plan->holders, 1) > 1)
        return;
    if (plan->setup.own && plan->type->release_setup)
        plan->type->release_setup(plan->setup.own);
    free(plan->setup.own);
    mw_project_free(plan->saved ? plan->saved->request.project : NULL);
    free(plan->saved);
    mw_sources_release(&plan->setup.sources);
    mw_rules_release(&plan->setup.rules);
    mw_constraints_release(&plan->setup.constraints);
    mw_prompt_release(&plan->setup.prompt);
    mw_prompt_release(&plan->setup.further);
    mw_schema_free(plan->settings.schema);
    mw_settings_release(&plan->settings);
    free(plan);
}
