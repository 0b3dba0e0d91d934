# Refreshes the sales, forecasts two weeks, and exports what to order. See docs/recipes.md.
refresh_sales:
  type: import_from_dataset
  params: {dataset_name: sales, refresh: true}

features:
  type: import_from_pipeline
  params: {pipeline_name: sales_forecast_model, pipeline_step: preprocessing}

forecast:
  type: import_from_pipeline
  params:
    pipeline_name: sales_forecast_model
    pipeline_step: prediction
    shapley_values: true
    preprocessed_columns: true

orders:
  type: import_from_pipeline
  params: {pipeline_name: sales_forecast_model, pipeline_step: postprocessing}

export_orders:
  type: export
  params: {dataset_name: orders, data_source: warehouse}
