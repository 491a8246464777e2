//! The config keys that some known release reads, each list separated by spaces.
//!
//! Codex ignores any other key without a word, so a misspelt key goes unnoticed.

/// The keys above the first table of a config, and the names of its tables.
pub const TOP_LEVEL: &str = "\
    agents allow_login_shell allow_symlinked_codex_home analytics approval_policy approvals_reviewer apps \
    apps_mcp_product_sku audio auto_review background_terminal_max_timeout browser_use chatgpt_base_url \
    check_for_update_on_startup cli_auth_credentials_store cloud code_mode compact_prompt computer_use daybreak \
    default_permissions desktop developer_instructions disable_paste_burst experimental_compact_prompt_file \
    experimental_realtime_start_instructions experimental_realtime_webrtc_call_base_url \
    experimental_realtime_ws_backend_prompt experimental_realtime_ws_base_url experimental_realtime_ws_model \
    experimental_realtime_ws_startup_context experimental_thread_store experimental_thread_store_endpoint \
    experimental_use_unified_exec_tool features feedback file_opener forced_chatgpt_workspace_id forced_login_method \
    ghost_snapshot goals hide_agent_reasoning history hooks include_apps_instructions \
    include_collaboration_mode_instructions include_environment_context include_environment_context_time \
    include_permissions_instructions instructions js_repl_node_module_dirs js_repl_node_path log_dir marketplaces \
    mcp_enterprise_managed_auth mcp_oauth_callback_port mcp_oauth_callback_url mcp_oauth_credentials_store \
    mcp_optional_startup_grace_ms mcp_servers memories model model_auto_compact_token_limit \
    model_auto_compact_token_limit_scope model_catalog_json model_context_window model_instructions_file \
    model_post_turn_compact_threshold_percent model_provider model_providers model_reasoning_effort \
    model_reasoning_summary model_verbosity notice notify openai_base_url orchestrator oss_provider otel permissions \
    personality plan_mode_reasoning_effort plugins profile profiles project_doc_fallback_filenames \
    project_doc_max_bytes project_root_markers projects realtime responses responses_api_metadata review_model \
    rollout_trace sandbox_mode sandbox_workspace_write service_tier shell_environment_policy show_raw_agent_reasoning \
    skills sqlite_home suppress_unstable_features_warning thread_unload_delay_secs tool_output_token_limit \
    tool_suggest tools tui web_search windows";

/// Those of [`TOP_LEVEL`] that are tables.
pub const TOP_LEVEL_TABLES: &str = "\
    agents analytics apps audio auto_review browser_use cloud code_mode computer_use desktop features feedback \
    ghost_snapshot goals history hooks marketplaces mcp_servers memories model_providers notice orchestrator otel \
    permissions plugins profiles projects realtime responses responses_api_metadata sandbox_workspace_write \
    shell_environment_policy skills tool_suggest tools tui windows";

/// Those of [`TOP_LEVEL`] that are true or false.
pub const TOP_LEVEL_SWITCHES: &str = "\
    allow_login_shell allow_symlinked_codex_home check_for_update_on_startup disable_paste_burst \
    experimental_use_unified_exec_tool hide_agent_reasoning include_apps_instructions \
    include_collaboration_mode_instructions include_environment_context include_environment_context_time \
    include_permissions_instructions show_raw_agent_reasoning suppress_unstable_features_warning";

/// The keys of `[mcp_servers.NAME]`.
pub const SERVER: &str = "\
    args auth bearer_token bearer_token_env_var command cwd default_tools_approval_mode disabled_tools enabled \
    enabled_tools env env_http_headers env_vars environment_id http_headers http_headers_helper \
    http_headers_helper_env_vars name oauth oauth_resource omit_tools_from required scopes startup_readiness \
    startup_timeout_ms startup_timeout_sec supports_parallel_tool_calls tool_input_schema_max_bytes tool_timeout_sec \
    tools url";

/// The keys of `[features.code_mode]`.
pub const CODE_MODE: &str = "\
    default_exec_yield_time_ms direct_only_tool_namespaces enabled excluded_tool_namespaces \
    experimental_show_cell_overhead tool_input_schema_max_bytes";

/// The keys of `[features]` that are not a release's flags: older names of flags, and the table `tool_registry`.
pub const OTHER_FEATURES: &str = "\
    codex_hooks collab connectors enable_experimental_windows_sandbox experimental_use_unified_exec_tool imagegenext \
    memory_tool request_permissions telepathy tool_registry web_search";
